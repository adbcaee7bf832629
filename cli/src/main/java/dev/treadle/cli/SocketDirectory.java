package dev.treadle.cli;

import com.sun.security.auth.module.UnixSystem;
import dev.treadle.internal.config.Settings;
import dev.treadle.internal.control.Protocol;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** The option that says where the control sockets are. */
final class SocketDirectory {
    @Option(names = "--dir", paramLabel = "DIR", description = "The program's treadle.control.dir, if it sets one.")
    private String base = Settings.read().controlDirectory();

    /** Returns this user's directory of sockets, which need not exist. */
    Path path() {
        long userId = new UnixSystem().getUid();
        Path directory = Protocol.directory(base, userId);
        try {
            if (Files.exists(directory, LinkOption.NOFOLLOW_LINKS)) Protocol.checkPrivate(directory, userId);
        } catch (IOException e) {
            throw new Failure("cannot trust the control sockets", e);
        }
        return directory;
    }
}
