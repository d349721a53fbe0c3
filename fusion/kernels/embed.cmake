# Writes OUTPUT: an initialiser {name, text} for each of NAMES and FILES.
set(table "")
foreach(name file IN ZIP_LISTS NAMES FILES)
  file(READ "${file}" text)
  string(APPEND table "{\"${name}\", R\"part(${text})part\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${table}")
