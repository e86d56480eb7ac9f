kmovw k1, edi
vaddps zmm1{k1}{z}, zmm2, dword ptr [rax]{1to16}
vmulpd zmm3, zmm4, zmm5, {rn-sae}
vpgatherdd zmm0{k2}, [rbx + zmm7*4 - 0x40]
pfadd mm0, mm1
lock xadd qword ptr fs:[8], rcx
rep movsb
ret
