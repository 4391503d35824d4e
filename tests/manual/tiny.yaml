# Learns the drawn scenes in a second, and has a gate and a fusion for explain to show.
backbone:
  - [-1, 1, Conv, [16, 3, 2]]
  - [-1, 1, Conv, [32, 3, 2]]
  - [-1, 1, Conv, [32, 3, 2]]
  - [-1, 1, ELA, [S]]
  - [-1, 1, Conv, [32, 3, 2]]
head:
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 3], 1, Fusion, [bifpn]]
  - [[6, 4], 1, Detect, [nc]]
