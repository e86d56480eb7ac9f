# xbyak is header-only, so two versions in one program would have the linker mix their inline functions. The
# library therefore uses a copy of its headers in which the namespace and every macro are renamed.

# loopsmith_copy_xbyak(<folder that has xbyak.h>)
function(loopsmith_copy_xbyak original)
  # Rewritten only if it has changed, so that configuring again rebuilds nothing.
  macro(write path)
    file(WRITE "${PROJECT_BINARY_DIR}/xbyak.new" "${text}")
    cmake_path(SET target "${path}")
    cmake_path(GET target PARENT_PATH parent)
    file(MAKE_DIRECTORY "${parent}")
    file(COPY_FILE "${PROJECT_BINARY_DIR}/xbyak.new" "${target}" ONLY_IF_DIFFERENT)
  endmacro()

  foreach(header xbyak.h xbyak_mnemonic.h xbyak_util.h)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${original}/${header}")
    file(READ "${original}/${header}" text)
    string(REPLACE "XBYAK" "LOOPSMITH_XBYAK" text "${text}")
    string(REPLACE "MIE_" "LOOPSMITH_MIE_" text "${text}")
    string(REPLACE "namespace Xbyak" "namespace loopsmith::xbyak" text "${text}")
    string(REPLACE "Xbyak::" "loopsmith::xbyak::" text "${text}")
    write("${LOOPSMITH_GENERATED_INCLUDES}/loopsmith/xbyak/${header}")

    # Within this project, the original names lead to the copy, so no file can include the wrong one.
    set(text "#include <loopsmith/detail/xbyak.hpp>\n")
    if(header STREQUAL xbyak_util.h)
      string(APPEND text "#include <loopsmith/xbyak/${header}>\n")
    endif()
    write("${LOOPSMITH_XBYAK_REDIRECTS}/xbyak/${header}")
  endforeach()
  target_include_directories(loopsmith SYSTEM PUBLIC "$<BUILD_INTERFACE:${LOOPSMITH_GENERATED_INCLUDES}>")
endfunction()
