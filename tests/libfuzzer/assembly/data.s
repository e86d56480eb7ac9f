bits 64
default rel
count equ 3
lea rax, [table]
jmp short done
align 16
table db "a\n", 'b', 0x1F, -1
dq 1.5, (count + 1) << 2
.ascii "text"
.fill 2, 4, 7
.nops 5
done: ret ; the end
