// Video files, through libavformat and libavcodec. Failures throw std::runtime_error with one line that names
// the file and the cause.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

namespace example {

struct Free {
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVFormatContext* file) const;
};

template <class T>
using Owned = std::unique_ptr<T, Free>;

/// The main video stream of a file.
class Reader {
 public:
  explicit Reader(const std::filesystem::path& path);

  /// Null at the end. It lasts until the next call, and its `pts` counts in time_base().
  [[nodiscard]] const AVFrame* next();
  [[nodiscard]] AVRational time_base() const { return stream_->time_base; }
  [[nodiscard]] AVRational frame_rate() const;

 private:
  std::string name_;
  Owned<AVFormatContext> file_;
  AVStream* stream_ = nullptr;
  Owned<AVCodecContext> codec_;
  Owned<AVPacket> packet_{av_packet_alloc()};
  Owned<AVFrame> frame_{av_frame_alloc()};
};

/// A BT.709 clip in the container that the name implies, with that container's usual codec. The file appears
/// only once it is complete.
class Writer {
 public:
  Writer(const std::filesystem::path& path, int width, int height, AVRational frame_rate);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  /// The frame to fill next, with its format and colour tags set.
  [[nodiscard]] AVFrame& frame();
  void write(double seconds);
  void finish();

 private:
  void encode(const AVFrame* frame);

  std::filesystem::path path_;
  std::filesystem::path unfinished_;
  Owned<AVFormatContext> file_;
  Owned<AVCodecContext> codec_;
  Owned<AVPacket> packet_{av_packet_alloc()};
  Owned<AVFrame> frame_{av_frame_alloc()};
};

}  // namespace example
