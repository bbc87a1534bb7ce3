# A Go table in miniature, as a seed: a real Go program is too large to fuzz. It has one function,
# with one call inlined into it.
	.text
	.globl _start
_start:	.fill 32, 1, 0

	.section .gopclntab, "a"
table:	.long 0xfffffff1
	.byte 0, 0, 1, 8
	.quad 1, 1, 0
	.quad names - table, units - table, files - table, values - table, list - table
names:	.asciz "main.outer"
inner:	.asciz "main.inner"
units:	.long 0
files:	.asciz "/src/main.go"
values:	.byte 0
sizes:	.byte 2, 4, 48, 28, 0
in_file: .byte 2, 32, 0
lines:	.byte 22, 8, 9, 16, 12, 8, 0
inlined: .byte 0, 8, 2, 16, 1, 8, 0
list:	.long 0, record - list, 32
record:	.long 0, 0, 0, 0, sizes - values, in_file - values, lines - values, 3, 0, 9
	.byte 0, 0, 0, 4
	.long 0, 0, inlined - values
	.long -1, -1, -1, 0
end:
calls:	.long 0, inner - names, 2, 4

	.section .noptrdata, "aw"
	.quad table, names, units - names, units - names
	.fill 9, 8, 0
	.quad list, end - list, end - list
	.fill 6, 8, 0
	.quad _start
	.fill 17, 8, 0
	.quad calls
