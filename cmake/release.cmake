# What `cmake --install` installs, and the .deb that `cpack` makes of it.
include(GNUInstallDirs)

install(TARGETS edgewise)
install(CODE "execute_process(COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:edgewise> manual
                              COMMAND gzip -9n
                              OUTPUT_FILE ${PROJECT_BINARY_DIR}/edgewise.1.gz
                              COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${PROJECT_BINARY_DIR}/edgewise.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.bash RENAME edgewise
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY deploy examples schemas DESTINATION ${CMAKE_INSTALL_DATADIR}/edgewise
        USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE TYPE DOC)
install(FILES NOTICE RENAME copyright TYPE DOC)

# These are compiled into the program, so their licences travel with it.
foreach(package libboost${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}-dev libcli11-dev
                libeigen3-dev libjs-dygraphs libkainjow-mustache-dev nlohmann-json3-dev)
  if(EXISTS ${CMAKE_SYSROOT}/usr/share/doc/${package}/copyright)
    file(REAL_PATH ${CMAKE_SYSROOT}/usr/share/doc/${package}/copyright licence)
    install(FILES ${licence} RENAME ${package} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences)
  endif()
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The edgewise maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Energy planner and controller for small Kubernetes sites")
set(CPACK_PACKAGE_DESCRIPTION
    "It finds the least energy with which every tenant's SLO holds, shows that on\nheld-out demand, and applies it.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
include(CPack)
