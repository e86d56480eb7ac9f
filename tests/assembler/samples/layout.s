# Labels, alignment and data, which must give the same bytes as with GNU as.
        .intel_syntax noprefix
step = 1
step = step + 1
start:  add eax, step
1:      dec ecx
        jnz 1b
        jmp 1f
        .p2align 4,,10
        .p2align 5
1:      bnd jmp 1b
        ds jz last
        jmp . + 2
        {disp32} jmp start
        .p2align 6, 0x90
        lock; inc dword ptr [rax]
        lock
        dec word ptr [rax]
        lea rax, alias[rip]
        fstcw [rax]
        cmp dword ptr [rip + table], 5
        .nops 23
        .balign 8, 0xCC
table:  .long 7, last - table, start - table + 4, 1b - .
        .2byte 1 << 9
        .8byte -1
        .set alias, table + 4
        .section .note.example, "a"
        .long 1, 2
        .text
        .zero 100
last:   ret
