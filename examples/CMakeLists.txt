loopsmith_add_subfolders()
