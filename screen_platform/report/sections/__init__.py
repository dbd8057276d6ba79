"""The templates, scripts and styles of the sections, and what fills them."""
