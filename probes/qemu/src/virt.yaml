name: QEMU virt
variants:
- name: qemu-riscv
  cores:
  - name: core0
    type: riscv
    core_access_options: !Riscv
      hart_id: 0
      mem_ap: !v1 0
  - name: core1
    type: riscv
    core_access_options: !Riscv
      hart_id: 1
      mem_ap: !v1 0
  - name: core2
    type: riscv
    core_access_options: !Riscv
      hart_id: 2
      mem_ap: !v1 0
  - name: core3
    type: riscv
    core_access_options: !Riscv
      hart_id: 3
      mem_ap: !v1 0
  memory_map:
  - !Ram
    name: code
    range:
      start: 0x80000000
      end: 0x80400000
    cores: [core0, core1, core2, core3]
    access:
      boot: true
  - !Ram
    name: shared
    range:
      start: 0x80400000
      end: 0x81000000
    cores: [core0, core1, core2, core3]
flash_algorithms: []
