name: QEMU MPS2
variants:
- name: qemu-an521
  cores:
  - name: core0
    type: armv8m
    core_access_options: !Arm
      ap: !v1 0
  - name: core1
    type: armv8m
    core_access_options: !Arm
      ap: !v1 1
  memory_map:
  - !Ram
    name: code
    range:
      start: 0x10000000
      end: 0x10400000
    cores: [core0, core1]
    access:
      boot: true
  - !Ram
    name: sram
    range:
      start: 0x30000000
      end: 0x30020000
    cores: [core0, core1]
  - !Ram
    name: ssram
    range:
      start: 0x38000000
      end: 0x38400000
    cores: [core0, core1]
  - !Ram
    name: shared
    range:
      start: 0x80000000
      end: 0x81000000
    cores: [core0, core1]
flash_algorithms: []
