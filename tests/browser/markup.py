"""Text that would run if a page did not keep it as text."""

from playwright.sync_api import expect

MARKUP = "<img src=x onerror=window.ran=1><script>window.ran=1</script>"
ESSAY = f"""The score has mean zero: $\\mathbb{{E}}[\\nabla \\log \\pi] = 0$.

{MARKUP}

[link](javascript:window.ran=1) $\\href{{javascript:window.ran=1}}{{x}}$ $\\text{{{MARKUP}}}$

```
</pre></div>{MARKUP}
```"""


def assert_inert(page):
    assert page.evaluate("window.ran") is None
    expect(page.locator("[onerror], a[href^='javascript:window']")).to_have_count(0)
