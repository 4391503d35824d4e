# The recipe that YOLOv5 and YOLOv8 were published with, for large datasets and long runs.
#   shrike train --config configs/classic-sgd.yaml --data coco --model yolov8s
# One thing differs: the weights are averaged over a share of the run, not with a fixed decay.
optimizer: sgd
lr0: 0.01
lrf: 0.01
hold: 0
momentum: 0.937
weight_decay: 0.0005
nbs: 64
warmup_epochs: 3
warmup_momentum: 0.8
warmup_bias_lr: 0.1
close_mosaic: 10
start_size: 1
tal_eps: 1.0e-9
