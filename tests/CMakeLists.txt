find_package(GTest CONFIG REQUIRED)

loopsmith_add_subfolders()
