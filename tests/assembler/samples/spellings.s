# Lines that GNU as accepts but that its disassembler would not print so. Each must give the same bytes.
vpcmpltd k1, zmm2, zmm3
pclmulhqlqdq xmm1, xmm2
lea rax, [8]
mov [eax][4*ebx], ecx
vpaddd zmm0, zmm1, dword bcst [rax]
iretq
iretd
iretw
movabs rcx, 1
movabs rax, [0x1122334455667788]
movabs eax, [8]
mov eax, [8]
mov rax, [0x1122334455667788]
mov rax, 0xffffffff
mov rax, 1
mov eax, 1 << 4
mov eax, 256 >> 4
mov eax, 7 % 4
mov eax, 1 | 2 + 4
mov eax, 6 & 3 + 1
mov eax, 6 ^ 3 * 2
mov eax, 1 shl 3
mov eax, 7 mod 4
mov eax, 1 or 2 and 4
mov eax, not 1
mov eax, 2 + 3 << 1
mov eax, -8 >> 60
mov eax, 'a'
mov eax, 8[rax][rbx]
mov eax, [rax]+8
mov eax, [rax][8]
mov eax, [[rax]+8]
mov eax, dword ptr 8
mov eax, ds:8
mov eax, ds:[rbp]
mov eax, ss:[rax]
mov eax, ss:[rbp]
mov eax, es:[rax]
mov eax, [eip + 4]
mov eax, [rbx*1]
mov eax, [rbx*2]
mov eax, [rbx*1 + rax]
mov eax, [eax + 0xffffffff]
mov eax, [rax + 0xffffffffffffffff]
push word ptr 1
pushw 1
pushq 1
push 0x80
push -1
push fs
pop gs
retq
ret 8
retfq
leave
leaveq
movsb
movsd
movsq
cmpsd
rep movsd
rep stosq
rep stos qword ptr [rdi], rax
stos byte ptr [rdi]
lods byte ptr [rsi]
rep ret
repz ret
rep nop
rep bsf eax, ecx
bnd ret
bnd jmp rax
notrack jmp rax
notrack call [rax]
xacquire lock add dword ptr [rax], 1
lock xrelease add dword ptr [rax], 1
rex.w nop
rex64 nop
data16 nop
addr32 nop
lock
rep
nop eax
nop word ptr cs:[rax + rax]
int 3
int3
int 0x80
faddp
fmulp
fsubp
fsubrp
fdivp
fdivrp
fxch
fxch st(2)
fadd st(1)
fadd st, st(1)
fadd st(0), st(0)
fcom
fcomp
fucom
fucomp st(2)
fucomi st(1)
fcomip
faddp st(2)
fstsw ax
fstsw
fnstsw
fstcw [rax]
finit
fclex
fstenv [rax]
fsave [rax]
fld st(0)
fstp st
shld eax, ebx
shld eax, ebx, cl
shl eax, 1
sal dword ptr [rax]
rol al, 1
xchg eax, ecx
xchg ecx, eax
xchg ecx, edx
xchg rax, rax
xchg ax, ax
xchg eax, [rax]
test eax, ecx
test al, 1
add eax, 1
add eax, 1000
add ax, 1
add ax, 0xffff
add al, 1
cmp rax, -129
imul eax, ecx
imul eax, 1000
movzx eax, al
movzx rax, word ptr [rax]
movsx rax, dword ptr [rax]
movsxd rax, eax
movsxd rax, [rax]
movsxd eax, ecx
movq xmm0, xmm1
movq xmm0, [rax]
movq [rax], xmm0
movq mm0, [rax]
movd xmm0, qword ptr [rax]
vmovd xmm0, rax
vmovq xmm0, [rax]
vmovaps xmm0, xmm8
vmovaps xmm8, xmm0
vmovss xmm0, xmm1, xmm8
vmovq xmm0, xmm8
vaddps xmm0, xmm1, xmm8
{vex3} vaddps xmm0, xmm1, xmm2
{vex2} vaddps xmm0, xmm1, xmm2
{evex} vaddps xmm0, xmm1, xmm2
{disp32} mov eax, [rax]
{disp8} mov eax, [rax]
{rex} mov eax, ecx
pextrw eax, xmm0, 1
pextrw rax, xmm0, 1
pextrb rax, xmm0, 1
pinsrw xmm0, rax, 1
pinsrb xmm0, rax, 1
pmovmskb rax, xmm0
vpmovmskb rax, ymm0
movmskps rax, xmm0
extractps rax, xmm0, 1
crc32 eax, byte ptr [rax]
crc32 rax, cl
cmpxchg16b [rax]
cmpxchg8b [rax]
prefetcht0 [rax]
clflush [rax]
xsave [rax]
fxsave [rax]
ldmxcsr [rax]
vcmpeq_oqps xmm0, xmm1, xmm2
vcmplt_osps xmm0, xmm1, xmm2
vcmptrue_usps xmm0, xmm1, xmm2
vcmpgt_oqph k1, xmm1, xmm2
vcmpltps k1, zmm0, zmm1, {sae}
vcmpps k1, zmm0, zmm1, {sae}, 1
vpcmpeqd k1, zmm0, zmm1
vpcmpequd k1, zmm0, zmm1
vpcomltb xmm0, xmm1, xmm2
vpclmullqhqdq xmm0, xmm1, xmm2
vaddps zmm0, zmm1, [rax]{1to16}
vcvtpd2ps xmm0, [rax]{1to2}
vcvtpd2ps xmm0, qword bcst [rax]{1to4}
vcvtsi2ss xmm0, xmm1, {rz-sae}, eax
vpdpbusd xmm0, xmm1, xmm2
vpmadd52luq xmm0, xmm1, xmm2
vcvtneps2bf16 xmm0, xmm1
vpbroadcastd zmm0, eax
vpbroadcastb zmm0, eax
kmovw k1, eax
mov ax, ds
mov eax, ds
mov rax, ds
mov ds, eax
mov ds, rax
mov [rax], ds
in al, dx
out 0x80, al
enter 8, 0
xlat
xlatb
xlat byte ptr [rbx]
cltq
cqto
cwtl
cdqe
sysretq
ud2
ud2a
ud1 eax, eax
monitor
mwait
maskmovq mm0, mm1
jmp qword ptr [rax]
jmp [rax]
call fword ptr [rax]
jmp near ptr [rax]
seta [rax]
bt eax, 255
pushfq
popfw
lea eax, [rax]
lea rax, [eax]
lea rax, [-8]
lea eax, [0x80000000]
lea rax, dword ptr [rax]
mov dword ptr [rax], 0xffffffff
mov qword ptr [rax], -1
mov [rax], dword ptr 5
mov byte ptr [rax], -128
mov eax, 0X1F
mov eax, +5
mov r8b, 1
