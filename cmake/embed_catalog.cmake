# Writes OUTPUT, a C file that holds every YAML file under SOURCE/catalog.
file(GLOB_RECURSE files RELATIVE ${SOURCE} ${SOURCE}/catalog/*.yaml)
list(SORT files)

set(rows "")
foreach(file IN LISTS files)
  file(READ ${SOURCE}/${file} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND rows "    {\"${file}\", \"${bytes}\"},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"catalog/builtin.h\"\n\n"
                     "const struct builtin_file BUILTIN_CATALOG[] = {\n${rows}    {0},\n};\n")
