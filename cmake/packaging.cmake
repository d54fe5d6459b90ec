# What `cmake --install` installs. The components are the packages: muster and muster-node.
include(GNUInstallDirs)

# The programs write their own manual pages, so a build for another machine has none until
# scripts/release gives it those of this one.
function(install_manual program)
  set(pages ${CMAKE_BINARY_DIR}/manual/${program})
  if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(TARGET ${program} POST_BUILD
      COMMAND ${CMAKE_COMMAND} -E rm -rf ${pages}
      COMMAND $<TARGET_FILE:${program}> --manual ${pages})
  endif()
  install(DIRECTORY ${pages}/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT ${program} OPTIONAL)
endfunction()

function(install_completion PROGRAM)
  set(scripts ${CMAKE_BINARY_DIR}/completion)
  configure_file(packaging/completion/muster.bash ${scripts}/${PROGRAM} @ONLY)
  configure_file(packaging/completion/muster.zsh ${scripts}/_${PROGRAM} @ONLY)
  install(FILES ${scripts}/${PROGRAM} COMPONENT ${PROGRAM}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES ${scripts}/_${PROGRAM} COMPONENT ${PROGRAM}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endfunction()

# A unit names its program by path, and the prefix is not known until `cmake --install`.
function(install_unit program name)
  install(CODE "
    set(UNIT [[${CMAKE_SOURCE_DIR}/deploy/systemd/${name}.service]])
    set(BINDIR [[${CMAKE_INSTALL_BINDIR}]])
    include([[${CMAKE_SOURCE_DIR}/cmake/install_unit.cmake]])" COMPONENT ${program})
endfunction()

foreach(program muster muster-node)
  install(TARGETS ${program} COMPONENT ${program})
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/${program} COMPONENT ${program})
  install_manual(${program})
  install_completion(${program})
endforeach()

install_unit(muster-node muster-agent)
install_unit(muster muster-relay)
install_unit(muster muster-serve)

install(FILES README.md CONTRIBUTING.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/muster
        COMPONENT muster)
# What a site has added to deploy/ may hold its passwords.
install(DIRECTORY docs deploy DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/muster COMPONENT muster
        USE_SOURCE_PERMISSIONS
        REGEX "/(\\.[^/]*|compose\\.override\\.yaml|entry-key\\.pub)$" EXCLUDE)

# A release links all but libcurl and OpenSSL from archives: see packaging/toolchain.cmake.
if(MUSTER_LIBRARIES)
  target_sources(muster PRIVATE src/base/glibc_compat.c)
  foreach(program muster muster-node)
    install(DIRECTORY ${MUSTER_LIBRARIES}/licences/${program}/ COMPONENT ${program}
            DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/${program}/licences)
  endforeach()
endif()

# It is for the MPI that it was built with, so no package has it.
if(TARGET muster-mpi)
  install(TARGETS muster-mpi COMPONENT muster-mpi)
endif()
