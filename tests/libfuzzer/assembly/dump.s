0000000000000000 <f>:
   0:	48 b8 01 00 00 00 00 	movabs rax,0x1
   7:	00 00 00 
   a:	f3 48 ab             	rep stos QWORD PTR es:[rdi],rax
   d:	75 f1                	jne    0 <f>
1: jmp 1f
1: .long 1b - f
.set g, f + 2
