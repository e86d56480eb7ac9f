target_sources(loopsmith PRIVATE
  blend.cpp
  codec.cpp
  describe.cpp
  domain.cpp
  gradient.cpp
  image.cpp
  job.cpp
  layout.cpp
  pipeline.cpp
  plan.cpp
  sampler.cpp
  scaler.cpp
  stages.cpp
  streams.cpp
  style.cpp
  transform.cpp
  yuv.cpp)
