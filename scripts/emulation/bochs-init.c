// The first process of the Bochs guest. It runs /arguments with /environment, both NUL-separated,
// sends the output to the second serial port and the exit status to the first, then powers off.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/io.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum { MAX_STRINGS = 256, POWER_PORT = 0x8900 };

static void read_strings(const char *path, char *strings[MAX_STRINGS]) {
  FILE *file = fopen(path, "re");
  for (int i = 0; i < MAX_STRINGS - 1; i++) {
    char *string = NULL;
    size_t capacity = 0;
    if (getdelim(&string, &capacity, '\0', file) < 0) break;
    strings[i] = string;
  }
}

static int open_serial(const char *path) {
  int port = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
  struct termios settings;
  tcgetattr(port, &settings);
  cfmakeraw(&settings);
  cfsetspeed(&settings, B115200);
  tcsetattr(port, TCSANOW, &settings);
  return port;
}

static int run(int output) {
  static char *arguments[MAX_STRINGS], *environment[MAX_STRINGS];
  read_strings("/arguments", arguments);
  read_strings("/environment", environment);
  pid_t child = fork();
  if (child == 0) {
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execve(arguments[0], arguments, environment);
    perror(arguments[0]);
    _exit(127);
  }
  int status;
  if (waitpid(child, &status, 0) < 0) return 127;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(void) {
  mount("dev", "/dev", "devtmpfs", 0, NULL);
  mount("proc", "/proc", "proc", 0, NULL);
  int console = open_serial("/dev/ttyS0"), output = open_serial("/dev/ttyS1");

  int status = run(output);
  tcdrain(output);
  dprintf(console, "\nexit status %d\n", status);
  tcdrain(console);

  ioperm(POWER_PORT, 1, 1);
  for (const char *letter = "Shutdown"; *letter; letter++) outb(*letter, POWER_PORT);
}
