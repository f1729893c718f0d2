# Run by every build, with source, output, release and libraries set. An output that would not change keeps its
# time, so a new commit costs one small file and a link.
function(ask_git answer)
  execute_process(COMMAND git --no-optional-locks -C ${source} ${ARGN} OUTPUT_VARIABLE text
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${answer} "${text}" PARENT_SCOPE)
endfunction()

# `git archive` fills this in. Git is asked only in a checkout, since an archive may lie inside someone else's.
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/archived-commit commit)
if(EXISTS ${source}/.git)
  ask_git(commit rev-parse HEAD)
  ask_git(changes status --porcelain --untracked-files=no)
endif()
if(commit MATCHES "^[0-9a-f]+$")
  string(SUBSTRING ${commit} 0 12 commit)
  if(changes)
    string(APPEND commit -modified)
  endif()
else()
  set(commit unknown)
endif()

string(REPLACE "|" "\\n  " libraries "${libraries}")
configure_file(${CMAKE_CURRENT_LIST_DIR}/version.cpp.in ${output} @ONLY)
