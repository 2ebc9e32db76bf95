services:
  serving:
    image: tensorflow/serving
    command:
      - --model_config_file=/models/models.config
      - --model_config_file_poll_wait_seconds=10
    volumes:
      - .:/models:ro
    # TF Serving has no login, so only this machine can reach it.
    ports:
      - 127.0.0.1:8500:8500 # gRPC
      - 127.0.0.1:8501:8501 # REST
