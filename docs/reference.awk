# Doxygen's input filter for the public headers. It keeps the numbers of the lines.

/^namespace ([a-z]+::)*detail/ { in_detail = 1 }
in_detail {
  if (/^} *\/\/ namespace ([a-z]+::)*detail/) in_detail = 0
  $0 = ""
}

# Doxygen checks the declarations of a file only if that has a comment.
NR == 1 { $0 = "/** @file */ " $0 }

# Doxygen misses no parameter once a comment has one `@param`, so a comment without gets a hidden, nameless one.
# WARN_NO_PARAMDOC would do the same, but also demand a `@return` that repeats the first sentence.
/^ *\/\/\/( |$)/ {
  if (comment != "") print comment
  comment = $0
  if (/@(param|copydoc|copydetails)/) has_parameters = 1
  next
}

{
  if (comment != "") print comment (has_parameters ? "" : " @noparameters")
  else if (/= default;$/) $0 = "/** As the compiler generates it. */ " $0
  comment = ""
  has_parameters = 0
  print
}
