# Takes C sources, then Markdown pages. Fails unless each ```c block of a page is a run of whole
# lines of one source. The block may leave out an indent that all of its lines share.

function matches_at(start,    indent, i) {
    indent = substr(source[start], 1, length(source[start]) - length(block[1]))
    if (indent !~ /^ *$/) return 0
    for (i = 1; i <= block_lines; i++) {
        if (source_file[start + i - 1] != source_file[start]) return 0
        if (source[start + i - 1] != (block[i] == "" ? "" : indent block[i])) return 0
    }
    return 1
}

function is_excerpt(    start) {
    for (start = 1; start <= source_lines; start++)
        if (matches_at(start)) return 1
    return 0
}

FILENAME !~ /\.md$/ {
    source[++source_lines] = $0
    source_file[source_lines] = FILENAME
    next
}

/^ *```[cC] *$/ {
    margin = index($0, "`")
    opening = FILENAME ":" FNR
    block_lines = 0
    next
}

opening && /^ *``` *$/ {
    if (!is_excerpt()) {
        print opening ": this sample is not an excerpt of a compiled source"
        failed = 1
    }
    opening = ""
}

opening { block[++block_lines] = substr($0, margin) }

END {
    if (opening) print opening ": this sample is never closed"
    exit failed || opening != ""
}
