# Arguments of lightning.Trainer. Add any other with a plus: +trainer.detect_anomaly=true
max_epochs: ${schedules.${budget}.epochs}
# auto: CUDA when present, else the CPU.
accelerator: auto
devices: 1
# auto: bf16-mixed where the hardware has bfloat16, else 32-true.
precision: auto
gradient_clip_val: null
deterministic: null
limit_train_batches: null
enable_progress_bar: true
