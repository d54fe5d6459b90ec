pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB UNIT_SOURCES CONFIGURE_DEPENDS *_test.c)
foreach(source IN LISTS UNIT_SOURCES)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source} support.c)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/unit)
  target_link_libraries(${name} node controller PkgConfig::CMOCKA)
endforeach()
