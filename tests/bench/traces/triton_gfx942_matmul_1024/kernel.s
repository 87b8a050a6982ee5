	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	.amdhsa_code_object_version 5
	.text
	.globl	mm                              ; -- Begin function mm
	.p2align	8
	.type	mm,@function
mm:                                     ; @mm
; %bb.3:
	s_load_dwordx2 s[2:3], s[0:1], 0x0
	s_load_dwordx8 s[4:11], s[0:1], 0x8
	s_waitcnt lgkmcnt(0)
	s_branch .LBB0_0
	.p2align	8
; %bb.4:
.LBB0_0:
	s_ashr_i32 s0, s12, 31
	s_lshr_b32 s0, s0, 29
	s_add_i32 s0, s12, s0
	s_lshl_b32 s1, s0, 4
	s_and_b32 s0, s0, 0x1fffff8
	s_and_b32 s8, s1, 0xffffff80
	v_lshrrev_b32_e32 v1, 3, v0
	s_sub_i32 s0, s12, s0
	v_or_b32_e32 v2, 32, v1
	v_or_b32_e32 v5, s8, v1
	s_lshl_b32 s9, s0, 7
	v_or_b32_e32 v3, 64, v1
	v_or_b32_e32 v4, 0x60, v1
	v_or_b32_e32 v6, s8, v2
	v_or_b32_e32 v18, s9, v2
	v_lshlrev_b32_e32 v2, 10, v5
	v_or_b32_e32 v7, s8, v3
	v_or_b32_e32 v8, s8, v4
	v_or_b32_e32 v1, s9, v1
	v_or_b32_e32 v19, s9, v3
	v_ashrrev_i32_e32 v3, 31, v2
	v_or_b32_e32 v20, s9, v4
	v_lshlrev_b32_e32 v4, 10, v6
	v_lshlrev_b32_e32 v6, 10, v7
	v_lshlrev_b32_e32 v8, 10, v8
	v_lshl_add_u64 v[16:17], v[2:3], 1, s[2:3]
	v_lshlrev_b32_e32 v2, 10, v1
	v_ashrrev_i32_e32 v5, 31, v4
	v_ashrrev_i32_e32 v7, 31, v6
	v_ashrrev_i32_e32 v9, 31, v8
	v_ashrrev_i32_e32 v3, 31, v2
	v_lshlrev_b32_e32 v1, 4, v0
	v_lshl_add_u64 v[14:15], v[4:5], 1, s[2:3]
	v_lshl_add_u64 v[12:13], v[6:7], 1, s[2:3]
	v_lshl_add_u64 v[10:11], v[8:9], 1, s[2:3]
	v_lshlrev_b32_e32 v4, 10, v18
	v_lshlrev_b32_e32 v6, 10, v19
	v_lshlrev_b32_e32 v8, 10, v20
	v_lshl_add_u64 v[52:53], v[2:3], 1, s[4:5]
	v_and_b32_e32 v2, 0x70, v1
	v_mov_b32_e32 v3, 0
	v_ashrrev_i32_e32 v5, 31, v4
	v_ashrrev_i32_e32 v7, 31, v6
	v_ashrrev_i32_e32 v9, 31, v8
	v_lshl_add_u64 v[18:19], v[16:17], 0, v[2:3]
	v_lshl_add_u64 v[54:55], v[4:5], 1, s[4:5]
	v_lshl_add_u64 v[56:57], v[6:7], 1, s[4:5]
	v_lshl_add_u64 v[8:9], v[8:9], 1, s[4:5]
	v_lshl_add_u64 v[20:21], v[14:15], 0, v[2:3]
	v_lshl_add_u64 v[22:23], v[12:13], 0, v[2:3]
	v_lshl_add_u64 v[36:37], v[10:11], 0, v[2:3]
	global_load_dwordx4 v[4:7], v[18:19], off
	global_load_dwordx4 v[24:27], v[20:21], off
	global_load_dwordx4 v[28:31], v[22:23], off
	global_load_dwordx4 v[32:35], v[36:37], off
	v_lshl_add_u64 v[18:19], v[52:53], 0, v[2:3]
	v_lshl_add_u64 v[20:21], v[54:55], 0, v[2:3]
	v_lshl_add_u64 v[22:23], v[56:57], 0, v[2:3]
	v_lshl_add_u64 v[58:59], v[8:9], 0, v[2:3]
	global_load_dwordx4 v[36:39], v[18:19], off
	global_load_dwordx4 v[40:43], v[20:21], off
	global_load_dwordx4 v[44:47], v[22:23], off
	global_load_dwordx4 v[48:51], v[58:59], off
	v_and_b32_e32 v22, 0x78, v0
	v_xor_b32_e32 v1, v1, v22
	v_lshlrev_b32_e32 v2, 3, v0
	v_add_u32_e32 v22, 0, v1
	v_xor_b32_e32 v1, 8, v1
	v_and_b32_e32 v18, 31, v0
	v_and_b32_e32 v20, 32, v0
	v_add_u32_e32 v23, 0, v1
	v_and_b32_e32 v1, 0x78, v2
	v_lshrrev_b32_e32 v2, 2, v20
	v_lshl_or_b32 v1, v18, 7, v1
	v_and_b32_e32 v21, 64, v0
	v_xor_b32_e32 v1, v1, v2
	v_and_b32_e32 v19, 0x80, v0
	v_and_b32_e32 v0, 7, v0
	s_mov_b64 s[0:1], 0x80
	v_accvgpr_write_b32 a63, 0
	v_accvgpr_write_b32 a62, 0
	v_accvgpr_write_b32 a61, 0
	v_accvgpr_write_b32 a60, 0
	v_accvgpr_write_b32 a59, 0
	v_accvgpr_write_b32 a58, 0
	v_accvgpr_write_b32 a57, 0
	v_accvgpr_write_b32 a56, 0
	v_accvgpr_write_b32 a55, 0
	v_accvgpr_write_b32 a54, 0
	v_accvgpr_write_b32 a53, 0
	v_accvgpr_write_b32 a52, 0
	v_accvgpr_write_b32 a51, 0
	v_accvgpr_write_b32 a50, 0
	v_accvgpr_write_b32 a49, 0
	v_accvgpr_write_b32 a48, 0
	v_accvgpr_write_b32 a47, 0
	v_accvgpr_write_b32 a46, 0
	v_accvgpr_write_b32 a45, 0
	s_waitcnt vmcnt(6)
	ds_write2st64_b64 v22, v[4:5], v[24:25] offset1:8
	s_waitcnt vmcnt(4)
	ds_write2st64_b64 v22, v[28:29], v[32:33] offset0:16 offset1:24
	v_lshl_or_b32 v25, v21, 6, v1
	v_accvgpr_write_b32 a44, 0
	v_accvgpr_write_b32 a43, 0
	v_accvgpr_write_b32 a42, 0
	v_accvgpr_write_b32 a41, 0
	v_accvgpr_write_b32 a40, 0
	v_accvgpr_write_b32 a39, 0
	v_accvgpr_write_b32 a38, 0
	v_accvgpr_write_b32 a37, 0
	v_accvgpr_write_b32 a36, 0
	v_accvgpr_write_b32 a35, 0
	v_accvgpr_write_b32 a34, 0
	v_accvgpr_write_b32 a33, 0
	v_accvgpr_write_b32 a32, 0
	v_accvgpr_write_b32 a31, 0
	v_accvgpr_write_b32 a30, 0
	v_accvgpr_write_b32 a29, 0
	v_accvgpr_write_b32 a28, 0
	v_accvgpr_write_b32 a27, 0
	v_accvgpr_write_b32 a26, 0
	v_accvgpr_write_b32 a25, 0
	v_accvgpr_write_b32 a24, 0
	v_accvgpr_write_b32 a23, 0
	v_accvgpr_write_b32 a22, 0
	v_accvgpr_write_b32 a21, 0
	v_accvgpr_write_b32 a20, 0
	v_accvgpr_write_b32 a19, 0
	v_accvgpr_write_b32 a18, 0
	v_accvgpr_write_b32 a17, 0
	v_accvgpr_write_b32 a16, 0
	v_accvgpr_write_b32 a15, 0
	v_accvgpr_write_b32 a14, 0
	v_accvgpr_write_b32 a13, 0
	v_accvgpr_write_b32 a12, 0
	v_accvgpr_write_b32 a11, 0
	v_accvgpr_write_b32 a10, 0
	v_accvgpr_write_b32 a9, 0
	v_accvgpr_write_b32 a8, 0
	v_accvgpr_write_b32 a7, 0
	v_accvgpr_write_b32 a6, 0
	v_accvgpr_write_b32 a5, 0
	v_accvgpr_write_b32 a4, 0
	v_accvgpr_write_b32 a3, 0
	v_accvgpr_write_b32 a2, 0
	v_accvgpr_write_b32 a1, 0
	v_accvgpr_write_b32 a0, 0
	ds_write2st64_b64 v23, v[6:7], v[26:27] offset1:8
	ds_write2st64_b64 v23, v[30:31], v[34:35] offset0:16 offset1:24
	s_waitcnt vmcnt(2)
	ds_write2st64_b64 v22, v[36:37], v[40:41] offset0:32 offset1:40
	s_waitcnt vmcnt(0)
	ds_write2st64_b64 v22, v[44:45], v[48:49] offset0:48 offset1:56
	ds_write2st64_b64 v23, v[38:39], v[42:43] offset0:32 offset1:40
	v_lshl_or_b32 v24, v19, 5, v1
	v_xor_b32_e32 v26, 32, v25
	v_xor_b32_e32 v27, 48, v25
	v_xor_b32_e32 v28, 64, v25
	v_xor_b32_e32 v29, 0x50, v25
	v_xor_b32_e32 v30, 0x60, v25
	v_xor_b32_e32 v31, 0x70, v25
	v_lshlrev_b32_e32 v2, 4, v0
	v_lshl_add_u64 v[0:1], v[8:9], 0, s[0:1]
	v_lshl_add_u64 v[4:5], v[56:57], 0, s[0:1]
	v_lshl_add_u64 v[6:7], v[54:55], 0, s[0:1]
	v_lshl_add_u64 v[8:9], v[52:53], 0, s[0:1]
	v_lshl_add_u64 v[10:11], v[10:11], 0, s[0:1]
	v_lshl_add_u64 v[12:13], v[12:13], 0, s[0:1]
	v_lshl_add_u64 v[14:15], v[14:15], 0, s[0:1]
	v_lshl_add_u64 v[16:17], v[16:17], 0, s[0:1]
	s_movk_i32 s2, 0xffc0
	ds_write2st64_b64 v23, v[46:47], v[50:51] offset0:48 offset1:56
.LBB0_1:                                ; =>This Inner Loop Header: Depth=1
	v_xor_b32_e32 v32, 16, v24
	v_add_u32_e32 v38, 0, v32
	v_xor_b32_e32 v32, 32, v24
	v_add_u32_e32 v37, 0, v32
	v_xor_b32_e32 v32, 48, v24
	v_add_u32_e32 v36, 0, v32
	v_xor_b32_e32 v32, 64, v24
	v_add_u32_e32 v35, 0, v32
	v_xor_b32_e32 v32, 0x50, v24
	v_add_u32_e32 v34, 0, v32
	v_xor_b32_e32 v32, 0x60, v24
	v_add_u32_e32 v33, 0, v32
	v_xor_b32_e32 v32, 0x70, v24
	v_add_u32_e32 v39, 0, v24
	v_add_u32_e32 v32, 0, v32
	s_waitcnt lgkmcnt(0)
	s_barrier
	ds_read2st64_b64 v[48:51], v39 offset1:16
	ds_read2st64_b64 v[52:55], v38 offset1:16
	ds_read2st64_b64 v[56:59], v37 offset1:16
	ds_read2st64_b64 v[60:63], v36 offset1:16
	ds_read2st64_b64 v[64:67], v35 offset1:16
	ds_read2st64_b64 v[68:71], v34 offset1:16
	ds_read2st64_b64 v[72:75], v33 offset1:16
	ds_read2st64_b64 v[76:79], v32 offset1:16
	v_lshl_add_u64 v[40:41], v[16:17], 0, v[2:3]
	v_lshl_add_u64 v[42:43], v[14:15], 0, v[2:3]
	v_lshl_add_u64 v[44:45], v[12:13], 0, v[2:3]
	v_lshl_add_u64 v[46:47], v[10:11], 0, v[2:3]
	s_setprio 1
	global_load_dwordx4 v[80:83], v[40:41], off
	global_load_dwordx4 v[84:87], v[42:43], off
	global_load_dwordx4 v[88:91], v[44:45], off
	global_load_dwordx4 v[92:95], v[46:47], off
	; sched_barrier mask(0x00000000)
	v_xor_b32_e32 v40, 16, v25
	v_add_u32_e32 v47, 0, v25
	v_add_u32_e32 v46, 0, v40
	v_add_u32_e32 v45, 0, v26
	v_add_u32_e32 v44, 0, v27
	v_add_u32_e32 v43, 0, v28
	v_add_u32_e32 v42, 0, v29
	v_add_u32_e32 v41, 0, v30
	v_add_u32_e32 v40, 0, v31
	ds_read2st64_b64 v[96:99], v47 offset0:32 offset1:48
	ds_read2st64_b64 v[100:103], v46 offset0:32 offset1:48
	ds_read2st64_b64 v[104:107], v45 offset0:32 offset1:48
	ds_read2st64_b64 v[108:111], v44 offset0:32 offset1:48
	ds_read2st64_b64 v[112:115], v43 offset0:32 offset1:48
	ds_read2st64_b64 v[116:119], v42 offset0:32 offset1:48
	ds_read2st64_b64 v[120:123], v41 offset0:32 offset1:48
	ds_read2st64_b64 v[124:127], v40 offset0:32 offset1:48
	s_setprio 0
	v_lshl_add_u64 v[128:129], v[8:9], 0, v[2:3]
	v_lshl_add_u64 v[132:133], v[6:7], 0, v[2:3]
	v_lshl_add_u64 v[136:137], v[4:5], 0, v[2:3]
	v_lshl_add_u64 v[140:141], v[0:1], 0, v[2:3]
	global_load_dwordx4 v[128:131], v[128:129], off
	s_nop 0
	global_load_dwordx4 v[132:135], v[132:133], off
	s_nop 0
	global_load_dwordx4 v[136:139], v[136:137], off
	s_nop 0
	global_load_dwordx4 v[140:143], v[140:141], off
	s_waitcnt lgkmcnt(7)
	v_mfma_f32_32x32x8_f16 a[0:15], v[96:97], v[48:49], a[0:15]
	; sched_barrier mask(0x00000001)
	s_setprio 1
	v_mfma_f32_32x32x8_f16 a[16:31], v[98:99], v[48:49], a[16:31]
	v_mfma_f32_32x32x8_f16 a[32:47], v[96:97], v[50:51], a[32:47]
	v_mfma_f32_32x32x8_f16 a[48:63], v[98:99], v[50:51], a[48:63]
	s_waitcnt lgkmcnt(6)
	v_mfma_f32_32x32x8_f16 a[0:15], v[100:101], v[52:53], a[0:15]
	v_mfma_f32_32x32x8_f16 a[16:31], v[102:103], v[52:53], a[16:31]
	v_mfma_f32_32x32x8_f16 a[32:47], v[100:101], v[54:55], a[32:47]
	v_mfma_f32_32x32x8_f16 a[48:63], v[102:103], v[54:55], a[48:63]
	s_waitcnt lgkmcnt(5)
	v_mfma_f32_32x32x8_f16 a[0:15], v[104:105], v[56:57], a[0:15]
	v_mfma_f32_32x32x8_f16 a[16:31], v[106:107], v[56:57], a[16:31]
	v_mfma_f32_32x32x8_f16 a[32:47], v[104:105], v[58:59], a[32:47]
	v_mfma_f32_32x32x8_f16 a[48:63], v[106:107], v[58:59], a[48:63]
	s_waitcnt lgkmcnt(4)
	v_mfma_f32_32x32x8_f16 a[0:15], v[108:109], v[60:61], a[0:15]
	v_mfma_f32_32x32x8_f16 a[16:31], v[110:111], v[60:61], a[16:31]
	v_mfma_f32_32x32x8_f16 a[32:47], v[108:109], v[62:63], a[32:47]
	v_mfma_f32_32x32x8_f16 a[48:63], v[110:111], v[62:63], a[48:63]
	s_waitcnt lgkmcnt(3)
	v_mfma_f32_32x32x8_f16 a[0:15], v[112:113], v[64:65], a[0:15]
	v_mfma_f32_32x32x8_f16 a[16:31], v[114:115], v[64:65], a[16:31]
	v_mfma_f32_32x32x8_f16 a[32:47], v[112:113], v[66:67], a[32:47]
	v_mfma_f32_32x32x8_f16 a[48:63], v[114:115], v[66:67], a[48:63]
	s_waitcnt lgkmcnt(2)
	v_mfma_f32_32x32x8_f16 a[0:15], v[116:117], v[68:69], a[0:15]
	v_mfma_f32_32x32x8_f16 a[16:31], v[118:119], v[68:69], a[16:31]
	v_mfma_f32_32x32x8_f16 a[32:47], v[116:117], v[70:71], a[32:47]
	v_mfma_f32_32x32x8_f16 a[48:63], v[118:119], v[70:71], a[48:63]
	s_waitcnt lgkmcnt(1)
	v_mfma_f32_32x32x8_f16 a[0:15], v[120:121], v[72:73], a[0:15]
	v_mfma_f32_32x32x8_f16 a[16:31], v[122:123], v[72:73], a[16:31]
	v_mfma_f32_32x32x8_f16 a[32:47], v[120:121], v[74:75], a[32:47]
	v_mfma_f32_32x32x8_f16 a[48:63], v[122:123], v[74:75], a[48:63]
	s_waitcnt lgkmcnt(0)
	v_mfma_f32_32x32x8_f16 a[0:15], v[124:125], v[76:77], a[0:15]
	v_mfma_f32_32x32x8_f16 a[16:31], v[126:127], v[76:77], a[16:31]
	v_mfma_f32_32x32x8_f16 a[32:47], v[124:125], v[78:79], a[32:47]
	v_mfma_f32_32x32x8_f16 a[48:63], v[126:127], v[78:79], a[48:63]
	s_setprio 0
	s_add_i32 s2, s2, 64
	v_lshl_add_u64 v[0:1], v[0:1], 0, s[0:1]
	v_lshl_add_u64 v[4:5], v[4:5], 0, s[0:1]
	v_lshl_add_u64 v[6:7], v[6:7], 0, s[0:1]
	v_lshl_add_u64 v[8:9], v[8:9], 0, s[0:1]
	v_lshl_add_u64 v[10:11], v[10:11], 0, s[0:1]
	v_lshl_add_u64 v[12:13], v[12:13], 0, s[0:1]
	v_lshl_add_u64 v[14:15], v[14:15], 0, s[0:1]
	s_cmpk_lt_u32 s2, 0x380
	v_lshl_add_u64 v[16:17], v[16:17], 0, s[0:1]
	s_waitcnt lgkmcnt(0)
	s_barrier
	s_waitcnt vmcnt(6)
	ds_write2st64_b64 v22, v[80:81], v[84:85] offset1:8
	s_waitcnt vmcnt(4)
	ds_write2st64_b64 v22, v[88:89], v[92:93] offset0:16 offset1:24
	ds_write2st64_b64 v23, v[82:83], v[86:87] offset1:8
	ds_write2st64_b64 v23, v[90:91], v[94:95] offset0:16 offset1:24
	s_waitcnt vmcnt(2)
	ds_write2st64_b64 v22, v[128:129], v[132:133] offset0:32 offset1:40
	s_waitcnt vmcnt(0)
	ds_write2st64_b64 v22, v[136:137], v[140:141] offset0:48 offset1:56
	ds_write2st64_b64 v23, v[130:131], v[134:135] offset0:32 offset1:40
	ds_write2st64_b64 v23, v[138:139], v[142:143] offset0:48 offset1:56
	s_cbranch_scc1 .LBB0_1
; %bb.2:
	s_waitcnt lgkmcnt(0)
	s_barrier
	ds_read2st64_b64 v[0:3], v47 offset0:32 offset1:48
	ds_read2st64_b64 v[4:7], v39 offset1:16
	ds_read2st64_b64 v[8:11], v46 offset0:32 offset1:48
	ds_read2st64_b64 v[12:15], v38 offset1:16
	ds_read2st64_b64 v[22:25], v45 offset0:32 offset1:48
	ds_read2st64_b64 v[26:29], v37 offset1:16
	s_waitcnt lgkmcnt(4)
	v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[4:5], a[0:15]
	ds_read2st64_b64 v[44:47], v44 offset0:32 offset1:48
	ds_read2st64_b64 v[36:39], v36 offset1:16
	ds_read2st64_b64 v[48:51], v43 offset0:32 offset1:48
	ds_read2st64_b64 v[52:55], v35 offset1:16
	ds_read2st64_b64 v[56:59], v42 offset0:32 offset1:48
	ds_read2st64_b64 v[60:63], v34 offset1:16
	ds_read2st64_b64 v[64:67], v41 offset0:32 offset1:48
	ds_read2st64_b64 v[68:71], v33 offset1:16
	ds_read2st64_b64 v[40:43], v40 offset0:32 offset1:48
	ds_read2st64_b64 v[30:33], v32 offset1:16
	s_mov_b64 s[0:1], 0x40000
	v_mfma_f32_32x32x8_f16 a[16:31], v[2:3], v[4:5], a[16:31]
	v_mfma_f32_32x32x8_f16 a[48:63], v[2:3], v[6:7], a[48:63]
	v_mfma_f32_32x32x8_f16 a[32:47], v[0:1], v[6:7], a[32:47]
	v_lshrrev_b32_e32 v0, 3, v20
	v_lshrrev_b32_e32 v1, 1, v21
	v_or3_b32 v0, v0, v1, s9
	v_lshrrev_b32_e32 v1, 2, v19
	v_or3_b32 v1, v1, v18, s8
	v_lshlrev_b32_e32 v16, 10, v1
	v_ashrrev_i32_e32 v17, 31, v16
	s_waitcnt lgkmcnt(12)
	v_mfma_f32_32x32x8_f16 a[0:15], v[8:9], v[12:13], a[0:15]
	v_lshl_add_u64 v[16:17], v[16:17], 2, s[6:7]
	v_ashrrev_i32_e32 v1, 31, v0
	v_or_b32_e32 v2, 0x58, v0
	v_or_b32_e32 v4, 0x50, v0
	v_or_b32_e32 v6, 0x48, v0
	v_lshl_add_u64 v[18:19], v[16:17], 0, s[0:1]
	v_ashrrev_i32_e32 v7, 31, v6
	v_mfma_f32_32x32x8_f16 a[16:31], v[10:11], v[12:13], a[16:31]
	v_or_b32_e32 v12, 16, v0
	v_ashrrev_i32_e32 v13, 31, v12
	v_ashrrev_i32_e32 v5, 31, v4
	v_ashrrev_i32_e32 v3, 31, v2
	v_lshl_add_u64 v[12:13], v[12:13], 2, v[18:19]
	v_lshl_add_u64 v[6:7], v[6:7], 2, v[18:19]
	v_lshl_add_u64 v[4:5], v[4:5], 2, v[18:19]
	v_mfma_f32_32x32x8_f16 a[48:63], v[10:11], v[14:15], a[48:63]
	v_or_b32_e32 v10, 24, v0
	v_ashrrev_i32_e32 v11, 31, v10
	v_lshl_add_u64 v[10:11], v[10:11], 2, v[18:19]
	v_lshl_add_u64 v[2:3], v[2:3], 2, v[18:19]
	v_mfma_f32_32x32x8_f16 a[32:47], v[8:9], v[14:15], a[32:47]
	v_or_b32_e32 v8, 64, v0
	v_or_b32_e32 v14, 8, v0
	v_lshlrev_b64 v[0:1], 2, v[0:1]
	v_ashrrev_i32_e32 v9, 31, v8
	v_lshl_add_u64 v[16:17], v[16:17], 0, v[0:1]
	v_ashrrev_i32_e32 v15, 31, v14
	v_lshl_add_u64 v[8:9], v[8:9], 2, v[18:19]
	s_waitcnt lgkmcnt(10)
	v_mfma_f32_32x32x8_f16 a[0:15], v[22:23], v[26:27], a[0:15]
	v_lshl_add_u64 v[0:1], v[18:19], 0, v[0:1]
	v_lshl_add_u64 v[14:15], v[14:15], 2, v[18:19]
	v_mfma_f32_32x32x8_f16 a[16:31], v[24:25], v[26:27], a[16:31]
	v_mfma_f32_32x32x8_f16 a[48:63], v[24:25], v[28:29], a[48:63]
	v_mfma_f32_32x32x8_f16 a[32:47], v[22:23], v[28:29], a[32:47]
	s_waitcnt lgkmcnt(8)
	v_mfma_f32_32x32x8_f16 a[0:15], v[44:45], v[36:37], a[0:15]
	v_mfma_f32_32x32x8_f16 a[16:31], v[46:47], v[36:37], a[16:31]
	v_mfma_f32_32x32x8_f16 a[48:63], v[46:47], v[38:39], a[48:63]
	v_mfma_f32_32x32x8_f16 a[32:47], v[44:45], v[38:39], a[32:47]
	s_waitcnt lgkmcnt(6)
	v_mfma_f32_32x32x8_f16 a[0:15], v[48:49], v[52:53], a[0:15]
	v_mfma_f32_32x32x8_f16 a[16:31], v[50:51], v[52:53], a[16:31]
	v_mfma_f32_32x32x8_f16 a[48:63], v[50:51], v[54:55], a[48:63]
	v_mfma_f32_32x32x8_f16 a[32:47], v[48:49], v[54:55], a[32:47]
	s_waitcnt lgkmcnt(4)
	v_mfma_f32_32x32x8_f16 a[0:15], v[56:57], v[60:61], a[0:15]
	v_mfma_f32_32x32x8_f16 a[16:31], v[58:59], v[60:61], a[16:31]
	v_mfma_f32_32x32x8_f16 a[48:63], v[58:59], v[62:63], a[48:63]
	v_mfma_f32_32x32x8_f16 a[32:47], v[56:57], v[62:63], a[32:47]
	s_waitcnt lgkmcnt(2)
	v_mfma_f32_32x32x8_f16 a[0:15], v[64:65], v[68:69], a[0:15]
	v_mfma_f32_32x32x8_f16 a[16:31], v[66:67], v[68:69], a[16:31]
	v_mfma_f32_32x32x8_f16 a[48:63], v[66:67], v[70:71], a[48:63]
	v_mfma_f32_32x32x8_f16 a[32:47], v[64:65], v[70:71], a[32:47]
	s_waitcnt lgkmcnt(0)
	v_mfma_f32_32x32x8_f16 a[0:15], v[40:41], v[30:31], a[0:15]
	v_mfma_f32_32x32x8_f16 a[16:31], v[42:43], v[30:31], a[16:31]
	s_nop 9
	global_store_dwordx4 v[16:17], a[0:3], off
	global_store_dwordx4 v[16:17], a[4:7], off offset:32
	global_store_dwordx4 v[16:17], a[8:11], off offset:64
	global_store_dwordx4 v[16:17], a[12:15], off offset:96
	global_store_dwordx4 v[16:17], a[16:19], off offset:256
	v_mfma_f32_32x32x8_f16 a[48:63], v[42:43], v[32:33], a[48:63]
	v_mfma_f32_32x32x8_f16 a[32:47], v[40:41], v[32:33], a[32:47]
	global_store_dwordx4 v[16:17], a[20:23], off offset:288
	global_store_dwordx4 v[16:17], a[24:27], off offset:320
	global_store_dwordx4 v[16:17], a[28:31], off offset:352
	s_nop 7
	global_store_dwordx4 v[0:1], a[32:35], off
	global_store_dwordx4 v[14:15], a[36:39], off
	global_store_dwordx4 v[12:13], a[40:43], off
	global_store_dwordx4 v[10:11], a[44:47], off
	global_store_dwordx4 v[8:9], a[48:51], off
	global_store_dwordx4 v[6:7], a[52:55], off
	global_store_dwordx4 v[4:5], a[56:59], off
	global_store_dwordx4 v[2:3], a[60:63], off
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel mm
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 40
		.amdhsa_user_sgpr_count 12
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_kernarg_preload_length 10
		.amdhsa_user_sgpr_kernarg_preload_offset 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_uses_dynamic_stack 0
		.amdhsa_enable_private_segment 0
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 0
		.amdhsa_system_sgpr_workgroup_id_z 0
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 0
		.amdhsa_next_free_vgpr 208
		.amdhsa_next_free_sgpr 13
		.amdhsa_accum_offset 144
		.amdhsa_reserve_vcc 0
		.amdhsa_reserve_xnack_mask 1
		.amdhsa_float_round_mode_32 0
		.amdhsa_float_round_mode_16_64 0
		.amdhsa_float_denorm_mode_32 3
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_dx10_clamp 1
		.amdhsa_ieee_mode 1
		.amdhsa_fp16_overflow 0
		.amdhsa_tg_split 0
		.amdhsa_exception_fp_ieee_invalid_op 0
		.amdhsa_exception_fp_denorm_src 0
		.amdhsa_exception_fp_ieee_div_zero 0
		.amdhsa_exception_fp_ieee_overflow 0
		.amdhsa_exception_fp_ieee_underflow 0
		.amdhsa_exception_fp_ieee_inexact 0
		.amdhsa_exception_int_div_zero 0
	.end_amdhsa_kernel
	.text
.Lfunc_end0:
	.size	mm, .Lfunc_end0-mm
                                        ; -- End function
	.set mm.num_vgpr, 144
	.set mm.num_agpr, 64
	.set mm.numbered_sgpr, 13
	.set mm.num_named_barrier, 0
	.set mm.private_seg_size, 0
	.set mm.uses_vcc, 0
	.set mm.uses_flat_scratch, 0
	.set mm.has_dyn_sized_stack, 0
	.set mm.has_recursion, 0
	.set mm.has_indirect_call, 0
	.section	.AMDGPU.csdata,"",@progbits
; Kernel info:
; codeLenInByte = 3048
; TotalNumSgprs: 19
; NumVgprs: 144
; NumAgprs: 64
; TotalNumVgprs: 208
; ScratchSize: 0
; MemoryBound: 0
; FloatMode: 240
; IeeeMode: 1
; LDSByteSize: 0 bytes/workgroup (compile time only)
; SGPRBlocks: 2
; VGPRBlocks: 25
; NumSGPRsForWavesPerEU: 19
; NumVGPRsForWavesPerEU: 208
; AccumOffset: 144
; Occupancy: 2
; WaveLimiterHint : 1
; COMPUTE_PGM_RSRC2:SCRATCH_EN: 0
; COMPUTE_PGM_RSRC2:USER_SGPR: 12
; COMPUTE_PGM_RSRC2:TRAP_HANDLER: 0
; COMPUTE_PGM_RSRC2:TGID_X_EN: 1
; COMPUTE_PGM_RSRC2:TGID_Y_EN: 0
; COMPUTE_PGM_RSRC2:TGID_Z_EN: 0
; COMPUTE_PGM_RSRC2:TIDIG_COMP_CNT: 0
; COMPUTE_PGM_RSRC3_GFX90A:ACCUM_OFFSET: 35
; COMPUTE_PGM_RSRC3_GFX90A:TG_SPLIT: 0
	.text
	.p2alignl 6, 3212836864
	.fill 256, 4, 3212836864
	.section	.AMDGPU.gpr_maximums,"",@progbits
	.set amdgpu.max_num_vgpr, 0
	.set amdgpu.max_num_agpr, 0
	.set amdgpu.max_num_sgpr, 0
	.text
	.section	".note.GNU-stack","",@progbits
	.amdgpu_metadata
---
amdhsa.kernels:
  - .agpr_count:     64
    .args:
      - .address_space:  global
        .offset:         0
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         8
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         16
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         24
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         32
        .size:           8
        .value_kind:     global_buffer
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 40
    .max_flat_workgroup_size: 256
    .name:           mm
    .private_segment_fixed_size: 0
    .sgpr_count:     19
    .sgpr_spill_count: 0
    .symbol:         mm.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     208
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgcn-amd-amdhsa--gfx942
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
