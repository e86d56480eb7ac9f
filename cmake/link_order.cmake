# Keeps the code that every compile runs in one stretch of the program. A process pays a page fault for each
# 64 KiB of code that it enters, and those are much of the time of its first request.
#
# A linker goes through a static library in order, and takes a member only once something refers to it. So
# callers come first here. A file that is missing from the list or out of place costs only a page fault.
set(request_path
  specializer/service/{service,kernel,entry,log,packed_nodes}
  specializer/target/{host,cpu}
  specializer/inspect/hooks
  cache/{cache,claim,code_memory,granule_map,host_code,index,node,key,process_lock,os_linux,os_windows}
  specializer/language/{arguments,expr,operand}
  specializer/ir/{graph,range,program}
  specializer/optimizer/{restructure,simplify,identities,channels,narrowing,lifting,conversions,division,tables}
  specializer/x86/{abi,compile,lowering,geometry,conversions,layout,views,shuffles,lane_shuffles,selector}
  specializer/x86/{expansions,masks,schedule,alignment,support,sequence,workspace,frame,pool,allocator,encodings}
  specializer/x86/{emitter,tail})

get_target_property(others loopsmith SOURCES)
set(leading "")
foreach(group IN LISTS request_path)
  cmake_path(GET group PARENT_PATH folder)
  cmake_path(GET group FILENAME names)
  string(REGEX MATCHALL "[a-z0-9_]+" names "${names}")
  foreach(name IN LISTS names)
    set(source "${PROJECT_SOURCE_DIR}/${folder}/${name}.cpp")
    if(source IN_LIST others)
      list(REMOVE_ITEM others "${source}")
      list(APPEND leading "${source}")
    endif()
  endforeach()
endforeach()
set_property(TARGET loopsmith PROPERTY SOURCES ${leading} ${others})
