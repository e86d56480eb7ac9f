.intel_syntax noprefix
.globl start
.equ step, 4 * 8
start:
  xor eax, eax
.Lnext:
  vmovups ymm0, ymmword ptr [rsi + rax*4 + step]  # a comment
  vaddps ymm0, ymm0, [rip + half]
  add rax, 8
  cmp rax, rdx
  jb .Lnext
  vzeroupper
  ret
.section .rodata
.p2align 5
half: .float 0.5, -1e3
