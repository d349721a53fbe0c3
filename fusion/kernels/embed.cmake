# Writes OUTPUT: an initialiser {name, text} for each of FILES, which lie under ROOT.
set(table "")
foreach(file IN LISTS FILES)
  file(READ "${ROOT}/${file}" text)
  string(APPEND table "{\"${file}\", R\"part(${text})part\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${table}")
