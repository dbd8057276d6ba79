load_from:
  - python_module:
      module_name: screen_platform.definitions
      location_name: screen_platform
