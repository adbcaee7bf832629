package dev.treadle.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * What Linux says of a process, which the process cannot forge.
 *
 * @param directory its directory in {@code /proc}
 * @param userId its effective user
 * @param innerPid its id in its own PID namespace
 */
record ProcessStatus(Path directory, long userId, long innerPid) {
    /** Returns nothing on other systems, or if the process has gone. */
    static Optional<ProcessStatus> of(long pid) {
        return read(Path.of("/proc", String.valueOf(pid)), pid);
    }

    static Optional<ProcessStatus> own() {
        return read(Path.of("/proc/self"), ProcessHandle.current().pid());
    }

    private static Optional<ProcessStatus> read(Path directory, long pid) {
        long userId = -1;
        long innerPid = pid;
        try {
            // The kernel escapes a line feed in the process's name, but no carriage return.
            for (String line :
                    Files.readString(directory.resolve("status"), ISO_8859_1).split("\n", -1)) {
                String[] words = line.split("\t", -1);
                if (words[0].equals("Uid:")) userId = Long.parseLong(words[2]);
                if (words[0].equals("NSpid:")) innerPid = Long.parseLong(words[words.length - 1]);
            }
        } catch (IOException e) {
            return Optional.empty();
        }
        return userId < 0 ? Optional.empty() : Optional.of(new ProcessStatus(directory, userId, innerPid));
    }

    /** Returns the way from here to what the process knows by this path, which differs if it has mounts of its own. */
    Path resolve(Path path) {
        return Path.of(directory.resolve(path.isAbsolute() ? "root" : "cwd").toString(), path.toString());
    }

    Path pidNamespace() {
        return directory.resolve("ns/pid");
    }
}
