# Builds the checkout that this file is in, so it needs no published archive:
#   brew tap local/metalproof /path/to/checkout && brew install --HEAD local/metalproof/metalproof
class Metalproof < Formula
  desc "Metal capability shim for macOS VMs, and the harness that certifies it"
  license "MIT"
  head "file://#{File.expand_path("..", __dir__)}", using: :git, branch: "main"

  depends_on "pkgconf" => :build
  depends_on arch: :arm64
  depends_on "cjson"
  depends_on "libsodium"
  depends_on :macos

  def install
    # Homebrew's compiler wrapper would drop the shim's arm64e and x86_64 slices.
    ENV.permit_arch_flags
    system "make", "install", "PREFIX=#{prefix}"
  end

  test do
    ENV["METALPROOF_CACHE"] = testpath/"cache"
    assert_match "matches the lock", shell_output("#{bin}/metalproof models fetch rehearsal")
    assert_match "Loaded into", shell_output("#{bin}/metalproof exec -- #{lib}/metalproof/metalproof-probe 2>&1 || true")
  end
end
