#include "transcode/clip.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace example {
namespace {

int checked(int status, const std::string& name) {
  if (status >= 0) return status;
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(status, text.data(), text.size());
  throw std::runtime_error(name + ": " + text.data());
}

/// Keeps FFmpeg from taking a name with a colon for a URL.
std::string url_of(const std::filesystem::path& path) { return "file:" + path.string(); }

}  // namespace

void Free::operator()(AVFormatContext* file) const {
  if (file->iformat != nullptr) return avformat_close_input(&file);
  avio_closep(&file->pb);
  avformat_free_context(file);
}

Reader::Reader(const std::filesystem::path& path) : name_(path.string()) {
  AVFormatContext* file = nullptr;
  checked(avformat_open_input(&file, url_of(path).c_str(), nullptr, nullptr), name_);
  file_.reset(file);
  checked(avformat_find_stream_info(file, nullptr), name_);
  const AVCodec* decoder = nullptr;
  stream_ = file->streams[checked(av_find_best_stream(file, AVMEDIA_TYPE_VIDEO, -1, -1, &decoder, 0), name_)];
  codec_.reset(avcodec_alloc_context3(decoder));
  checked(avcodec_parameters_to_context(codec_.get(), stream_->codecpar), name_);
  checked(avcodec_open2(codec_.get(), decoder, nullptr), name_);
}

AVRational Reader::frame_rate() const {
  const AVRational rate = av_guess_frame_rate(file_.get(), stream_, nullptr);
  return rate.num > 0 ? rate : AVRational{25, 1};
}

const AVFrame* Reader::next() {
  int status = 0;
  while ((status = avcodec_receive_frame(codec_.get(), frame_.get())) == AVERROR(EAGAIN)) {
    av_packet_unref(packet_.get());
    status = av_read_frame(file_.get(), packet_.get());
    if (status == AVERROR_EOF) {
      checked(avcodec_send_packet(codec_.get(), nullptr), name_);
    } else if (checked(status, name_) == 0 && packet_->stream_index == stream_->index) {
      checked(avcodec_send_packet(codec_.get(), packet_.get()), name_);
    }
  }
  if (status == AVERROR_EOF) return nullptr;
  checked(status, name_);
  frame_->pts = frame_->best_effort_timestamp;
  return frame_.get();
}

Writer::Writer(const std::filesystem::path& path, int width, int height, AVRational frame_rate)
    : path_(path), unfinished_(path.string() + ".part") {
  const AVOutputFormat* container = av_guess_format(nullptr, path.string().c_str(), nullptr);
  const AVCodec* encoder = container ? avcodec_find_encoder(container->video_codec) : nullptr;
  if (encoder == nullptr || (container->flags & AVFMT_NOFILE) != 0)
    throw std::runtime_error(path.string() + ": the name implies no kind of video file; try .mp4 or .mkv");
  AVFormatContext* file = nullptr;
  checked(avformat_alloc_output_context2(&file, container, nullptr, nullptr), path.string());
  file_.reset(file);

  codec_.reset(avcodec_alloc_context3(encoder));
  frame_->width = codec_->width = width;
  frame_->height = codec_->height = height;
  frame_->format = codec_->pix_fmt = AV_PIX_FMT_YUV420P;
  frame_->colorspace = codec_->colorspace = AVCOL_SPC_BT709;
  frame_->color_primaries = codec_->color_primaries = AVCOL_PRI_BT709;
  frame_->color_trc = codec_->color_trc = AVCOL_TRC_BT709;
  frame_->color_range = codec_->color_range = AVCOL_RANGE_MPEG;
  frame_->chroma_location = codec_->chroma_sample_location = AVCHROMA_LOC_LEFT;
  frame_->pts = -1;
  codec_->framerate = frame_rate;
  codec_->time_base = av_inv_q(frame_rate);
  codec_->bit_rate = std::llround(0.15 * width * height * av_q2d(frame_rate));
  if ((container->flags & AVFMT_GLOBALHEADER) != 0) codec_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  checked(avcodec_open2(codec_.get(), encoder, nullptr), path.string());
  checked(av_frame_get_buffer(frame_.get(), 0), path.string());

  AVStream* stream = avformat_new_stream(file, nullptr);
  if (stream == nullptr) throw std::bad_alloc();
  stream->time_base = codec_->time_base;
  checked(avcodec_parameters_from_context(stream->codecpar, codec_.get()), path.string());
}

Writer::~Writer() {
  if (file_ == nullptr || file_->pb == nullptr) return;
  file_.reset();
  std::error_code ignored;
  std::filesystem::remove(unfinished_, ignored);
}

AVFrame& Writer::frame() {
  checked(av_frame_make_writable(frame_.get()), path_.string());
  return *frame_;
}

void Writer::write(double seconds) {
  if (file_->pb == nullptr) {
    checked(avio_open(&file_->pb, url_of(unfinished_).c_str(), AVIO_FLAG_WRITE), path_.string());
    checked(avformat_write_header(file_.get(), nullptr), path_.string());
  }
  frame_->pts = std::max<std::int64_t>(frame_->pts + 1, std::llround(seconds / av_q2d(codec_->time_base)));
  encode(frame_.get());
}

void Writer::encode(const AVFrame* frame) {
  checked(avcodec_send_frame(codec_.get(), frame), path_.string());
  int status = 0;
  while ((status = avcodec_receive_packet(codec_.get(), packet_.get())) == 0) {
    packet_->duration = 1;
    av_packet_rescale_ts(packet_.get(), codec_->time_base, file_->streams[0]->time_base);
    checked(av_interleaved_write_frame(file_.get(), packet_.get()), path_.string());
  }
  if (status != AVERROR(EAGAIN) && status != AVERROR_EOF) checked(status, path_.string());
}

void Writer::finish() {
  encode(nullptr);
  checked(av_write_trailer(file_.get()), path_.string());
  avio_flush(file_->pb);
  checked(file_->pb->error, path_.string());
  file_.reset();
  std::filesystem::rename(unfinished_, path_);
}

}  // namespace example
