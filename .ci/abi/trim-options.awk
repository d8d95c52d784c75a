# Takes the recorded ABI, then a new one. Prints the new one without the fields that lie past the
# recorded end of aeLoopOptions, which may grow. A suppression rule of abidiff would excuse every
# other change to that struct as well.
BEGIN { FS = "'" }

/<class-decl name='aeLoopOptions' size-in-bits=/ {
    if (NR == FNR) recorded_bits = $4
    else if ($4 + 0 > recorded_bits + 0) sub(/size-in-bits='[0-9]+'/, "size-in-bits='" recorded_bits "'")
    in_options = 1
}
NR == FNR { in_options = 0; next }

in_options && /<data-member / { appended = $4 + 0 >= recorded_bits + 0 }
/<\/class-decl>/ { in_options = appended = 0 }
!appended
