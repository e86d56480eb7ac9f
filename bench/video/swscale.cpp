extern "C" {
#include <libavutil/cpu.h>
#include <libavutil/log.h>
#include <libswscale/swscale.h>
}

#include "bench/video/frame.hpp"

namespace bench {

void hold_swscale_to(ls::Isa isa) {
  av_log_set_level(AV_LOG_QUIET);
  if (isa == ls::Isa::avx2)
    av_force_cpu_flags(av_get_cpu_flags() & ~(AV_CPU_FLAG_AVX512 | AV_CPU_FLAG_AVX512ICL));
}

Work by_swscale(const Frame& to, const Frame& from, px::Filter filter, bool unstable) {
  if (!sws_isSupportedInput(from.format()) || !sws_isSupportedOutput(to.format())) return {};
  const int flags = filter == px::Filter::nearest    ? SWS_POINT
                    : filter == px::Filter::bilinear ? SWS_BILINEAR
                    : filter == px::Filter::lanczos3 ? SWS_LANCZOS
                    : filter == px::Filter::area     ? SWS_AREA
                                                     : SWS_BICUBIC;
#if LIBSWSCALE_VERSION_MAJOR >= 9
  const std::shared_ptr<SwsContext> context(sws_alloc_context(), sws_freeContext);
  context->flags = flags | (unstable ? SWS_UNSTABLE : 0);
  context->threads = 1;
#else
  if (unstable || from->color_trc != to->color_trc) return {};
  const std::shared_ptr<SwsContext> context(
      sws_getContext(from->width, from->height, from.format(), to->width, to->height, to.format(), flags,
                     nullptr, nullptr, nullptr),
      sws_freeContext);
#endif
  if (!context || sws_scale_frame(context.get(), &*to, &*from) < 0) return {};
  return [=] { sws_scale_frame(context.get(), &*to, &*from); };
}

}  // namespace bench
