file(GLOB FUZZ_TARGETS CONFIGURE_DEPENDS targets/*.c)
add_library(fuzz-targets STATIC EXCLUDE_FROM_ALL fuzz.c mutate.c ${FUZZ_TARGETS})
target_include_directories(fuzz-targets PUBLIC .)
target_link_libraries(fuzz-targets PUBLIC node controller)
# What would reach another file or a server gets the input instead.
foreach(name file_read_text file_read_foreign_text curl_easy_setopt curl_easy_perform
             curl_easy_getinfo aws_run kube_pager_start kube_transfer_start kube_discard)
  target_link_options(fuzz-targets PUBLIC LINKER:--wrap=${name})
endforeach()

# The suite runs the sanitized one, and bench/growth.py builds the plain one.
add_executable(fuzz-replay replay.c)
target_link_libraries(fuzz-replay fuzz-targets)
if(NOT MUSTER_SANITIZE)
  set_target_properties(fuzz-replay PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# Only clang has libFuzzer. scripts/fuzz builds it.
add_executable(fuzz EXCLUDE_FROM_ALL libfuzzer.c)
target_link_libraries(fuzz fuzz-targets)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
