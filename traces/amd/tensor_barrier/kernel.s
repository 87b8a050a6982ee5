; load_tile(tensor, out, workgroup_mask, waits). The first of two waves loads a tile of 4 x 4 dwords
; from a tensor of 3 x 3, and the second writes it out once an LDS barrier says that it is there.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
	.text
	.globl load_tile
	.p2align 8
	.type load_tile,@function
load_tile:
	s_load_b128 s[16:19], s[0:1], 0
	s_load_b64 s[20:21], s[0:1], 16
	s_wait_kmcnt 0
	v_mov_b32 v2, 0
	v_mov_b32 v3, 0
	v_cmpx_eq_u32 0, v0
	ds_store_b64 v2, v[2:3]                 ; a count of 0 is a barrier for one arrival
	s_mov_b32 exec_lo, -1
	s_wait_dscnt 0
	s_barrier_signal -1
	s_barrier_wait -1
	v_readfirstlane_b32 s2, v0
	s_cmp_eq_u32 s2, 0
	s_cbranch_scc0 .Lconsumer

	; gpusim descriptor --dtype i32 --global-size 3,3 --shared-size 4,4 --lds-address 16 --atomic-barrier 0
	s_mov_b32 s4, 1
	s_mov_b32 s5, 16
	s_mov_b32 s6, s16
	s_or_b32 s7, s17, 0x80000000
	s_or_b32 s8, s20, 0x60000
	s_mov_b32 s9, 0x30000
	s_mov_b32 s10, 0x30000
	s_mov_b32 s11, 0x40000
	s_mov_b32 s12, 4
	s_mov_b32 s13, 3
	s_mov_b64 s[14:15], 0
	tensor_load_to_lds s[4:7], s[8:15]
	s_endpgm

.Lconsumer:
	s_cmp_eq_u32 s21, 0
	s_cbranch_scc1 .Lread
.Lpoll:
	ds_load_b32 v1, v2
	s_wait_dscnt 0
	v_lshrrev_b32 v1, 29, v1                ; the phase
	v_cmp_eq_u32 vcc_lo, 0, v1
	s_cbranch_vccnz .Lpoll
.Lread:
	s_mov_b32 exec_lo, 0xffff
	v_and_b32 v0, 15, v0
	v_lshlrev_b32 v0, 2, v0
	ds_load_b32 v1, v0 offset:16
	s_and_b32 s2, ttmp6, 15                 ; the workgroup's place in its cluster
	v_lshl_add_u32 v0, s2, 6, v0
	s_wait_dscnt 0
	global_store_b32 v0, v1, s[18:19]
	s_endpgm

	.rodata
	.p2align 6
	.amdhsa_kernel load_tile
		.amdhsa_group_segment_fixed_size 80
		.amdhsa_kernarg_size 24
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_wavefront_size32 1
		.amdhsa_next_free_vgpr 4
		.amdhsa_next_free_sgpr 22
	.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: load_tile
    .symbol: load_tile.kd
    .args:
      - {.offset: 0, .size: 8, .value_kind: global_buffer}
      - {.offset: 8, .size: 8, .value_kind: global_buffer}
      - {.offset: 16, .size: 4, .value_kind: by_value}
      - {.offset: 20, .size: 4, .value_kind: by_value}
    .group_segment_fixed_size: 80
    .private_segment_fixed_size: 0
    .kernarg_segment_size: 24
    .kernarg_segment_align: 8
    .max_flat_workgroup_size: 64
    .wavefront_size: 32
    .sgpr_count: 22
    .vgpr_count: 4
.end_amdgpu_metadata
