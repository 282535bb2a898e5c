name: QEMU nRF51
variants:
- name: qemu-microbit
  cores:
  - name: core0
    type: armv6m
    core_access_options: !Arm
      ap: !v1 0
  memory_map:
  - !Ram
    name: code
    range:
      start: 0x0
      end: 0x40000
    cores: [core0]
    access:
      boot: true
  - !Ram
    name: sram
    range:
      start: 0x20000000
      end: 0x20004000
    cores: [core0]
flash_algorithms: []
