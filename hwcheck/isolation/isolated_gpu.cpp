#include "hwcheck/isolation/isolated_gpu.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <span>

#include "hwcheck/isolation/channel.h"
#include "sim/formats/trace/toml.h"

namespace gpusim::hwcheck {
namespace {

/// Loading a driver can take long, and no kernel runs meanwhile.
constexpr std::chrono::minutes kStartLimit{2};

std::string to_part(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Bytes from_part(const std::string& part) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(part));
  return {bytes.begin(), bytes.end()};
}

/// The trace as TOML, then each buffer's literal bytes and each launch's module, where it has them.
Message to_request(const std::string& verb, Trace trace) {
  Message request{verb, ""};
  for (Buffer& buffer : trace.buffers) {
    const Values* values = std::get_if<Values>(&buffer.init);
    const Bytes* bytes = values != nullptr ? std::get_if<Bytes>(values) : nullptr;
    request.push_back(bytes != nullptr ? to_part(*bytes) : "");
    if (bytes != nullptr) buffer.init = Zeros{};
    buffer.expect.reset();
    buffer.tolerance.reset();
  }
  for (Launch& launch : trace.launches) {
    request.push_back(launch.module_text.value_or(""));
    if (launch.module_text && launch.module.empty()) launch.module = "module";
  }
  request[1] = to_toml(trace);
  return request;
}

Trace from_request(const Message& request) {
  Trace trace = parse_trace(request.at(1), "trace");
  auto part = request.begin() + 2;
  for (Buffer& buffer : trace.buffers) {
    if (!part->empty()) buffer.init = from_part(*part);
    ++part;
  }
  for (Launch& launch : trace.launches) {
    if (!part->empty()) launch.module_text = *part;
    ++part;
  }
  return trace;
}

Message answer(Gpu& gpu, const Message& request) {
  if (request.at(0) == "encode") return {"done", to_part(gpu.encode(from_request(request)))};
  Message reply{"done"};
  for (const Bytes& buffer : gpu.run(from_request(request))) reply.push_back(to_part(buffer));
  return reply;
}

class Child {
 public:
  explicit Child(std::vector<std::string> command) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail(errno);
    channel_.emplace(ends[0]);
    const Channel closes_their_end(ends[1]);
    std::vector<char*> words(command.size() + 1);
    for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    const int error = posix_spawn(&id_, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) fail(error);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }

  /// The reply's parts after the first. An empty request waits for the greeting.
  Message ask(const Message& request, std::chrono::milliseconds limit) const {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    std::optional<Message> reply;
    if (request.empty() || channel_->send(request, deadline)) reply = channel_->receive(deadline);
    if (!reply && std::chrono::steady_clock::now() > deadline) {
      throw GpuError(fmt::format("the GPU gave no answer in {:g} s", limit.count() / 1e3));
    }
    if (!reply) throw GpuError("the process that held the GPU has died");
    if (reply->at(0) != "done") throw GpuError(reply->at(1));
    reply->erase(reply->begin());
    return std::move(*reply);
  }

 private:
  [[noreturn]] static void fail(int error) {
    throw GpuError(fmt::format("cannot start a process for the GPU: {}", std::strerror(error)));
  }

  std::optional<Channel> channel_;
  pid_t id_ = 0;
};

class IsolatedGpu : public Gpu {
 public:
  IsolatedGpu(std::vector<std::string> command, std::chrono::milliseconds limit)
      : command_(std::move(command)), limit_(limit) {
    start();
  }

  GpuIdentity identity() override { return identity_; }

  std::vector<Bytes> run(const Trace& trace) override {
    std::vector<Bytes> buffers;
    for (const std::string& part : ask(to_request("run", trace)))
      buffers.push_back(from_part(part));
    return buffers;
  }

  Bytes encode(const Trace& trace) override {
    return from_part(ask(to_request("encode", trace)).at(0));
  }

 private:
  void start() {
    auto child = std::make_unique<Child>(command_);
    const Message greeting = child->ask({}, kStartLimit);
    identity_ = {greeting.at(0), greeting.at(1), greeting.at(2)};
    child_ = std::move(child);
  }

  Message ask(const Message& request) {
    if (!child_) start();
    try {
      return child_->ask(request, limit_);
    } catch (const GpuError&) {
      child_.reset();
      throw;
    }
  }

  std::vector<std::string> command_;
  std::chrono::milliseconds limit_;
  GpuIdentity identity_;
  std::unique_ptr<Child> child_;
};

}  // namespace

std::unique_ptr<Gpu> open_isolated_gpu(std::vector<std::string> command,
                                       std::chrono::milliseconds limit) {
  return std::make_unique<IsolatedGpu>(std::move(command), limit);
}

void serve(const std::function<std::unique_ptr<Gpu>()>& open_gpu) {
  // The parent decides when to stop, and no kernel outlives it.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_IGN);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const Channel parent(STDIN_FILENO);
  std::unique_ptr<Gpu> gpu;  // Closing it may wait for a kernel, so the parent hears first.
  try {
    gpu = open_gpu();
    const GpuIdentity identity = gpu->identity();
    parent.send({"done", identity.name, identity.driver, identity.target});
    while (const std::optional<Message> request = parent.receive())
      parent.send(answer(*gpu, *request));
  } catch (const std::exception& error) {
    parent.send({"failed", error.what()});
  }
}

}  // namespace gpusim::hwcheck
