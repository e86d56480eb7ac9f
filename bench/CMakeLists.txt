find_package(benchmark REQUIRED)

loopsmith_add_subfolders()
