"""Sphinx's settings for the site."""

project = html_title = "Policy-based reinforcement learning"
extensions = ["myst_nb"]
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
nb_execution_mode = "off"
html_theme = "furo"
# Or a / that is typed in an editor would jump to the search box.
html_theme_options = {"enable_search_shortcuts": False}
html_static_path = ["static"]
templates_path = ["templates"]
html_css_files = ["reading.css", "solving.css"]
html_js_files = ["reading.js"]
html_use_index = False
html_copy_source = html_show_copyright = False
mathjax_path = "mathjax/MathJax.js"
myst_update_mathjax = False
mathjax2_config = {
    "showMathMenu": False,
    "messageStyle": "none",
    # SVG is typeset in half the time that HTML takes. Screen readers get MathML.
    "jax": ["input/TeX", "output/SVG"],
    "extensions": ["tex2jax.js", "AssistiveMML.js"],
    "TeX": {"extensions": ["AMSmath.js", "AMSsymbols.js"]},
    "SVG": {"font": "STIX-Web"},
}
html_context = {"mathjax_path": mathjax_path, "mathjax_settings": mathjax2_config}
