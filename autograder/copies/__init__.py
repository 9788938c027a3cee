"""Find answers that are too alike to be chance. A person decides what that means."""
