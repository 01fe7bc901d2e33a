/* The script as a C string: firmware has no files. */
#ifndef SCRIPT
#define SCRIPT "examples/duktape/script.js"
#endif

    .section .rodata
    .global script
script:
    .incbin SCRIPT
    .byte 0

    .section .note.GNU-stack, "", %progbits
