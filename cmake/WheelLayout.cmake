# Run on an installed tree, which is to become the Python package's folder in a wheel. A wheel holds no links.
set(root $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX})
file(REMOVE_RECURSE ${root}/python)

# A library is asked for by its link's name, so the file takes that.
file(GLOB libraries ${root}/lib/ampbench/*)
foreach(library IN LISTS libraries)
  if(IS_SYMLINK ${library} AND EXISTS ${library})
    file(REAL_PATH ${library} target)
    file(RENAME ${target} ${library})
  endif()
endforeach()

file(GLOB programs ${root}/bin/bench_*)
foreach(program IN LISTS programs)
  file(REMOVE ${program})
  file(WRITE ${program} "#!/usr/bin/env bash\nexec -a \"$0\" \"$(dirname \"$0\")/ampbench_bench\" \"$@\"\n")
  file(CHMOD ${program} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endforeach()
