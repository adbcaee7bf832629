package dev.treadle.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.internal.control.Protocol;
import dev.treadle.testing.ChildJvm;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Containers that share the directory of control sockets may hold processes with the same id. */
@EnabledOnOs(OS.LINUX)
class SharedSocketDirectoryIT {
    static final class Program {
        static void main() throws Exception {
            long pid = ProcessHandle.current().pid();
            Path plain = Diagnostics.openControlSocket();
            Diagnostics.closeControlSocket();
            try (var neighbour = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
                neighbour.bind(UnixDomainSocketAddress.of(plain)).configureBlocking(false);
                Path own = Diagnostics.openControlSocket();
                IO.println("has another name: " + !own.equals(plain));
                IO.println("is found: " + own.equals(Protocol.socket(plain.getParent(), pid)));
                IO.println("is listed once: "
                        + (Protocol.processes(plain.getParent()).size() == 1));
                SocketChannel.open(UnixDomainSocketAddress.of(own)).close();
                Diagnostics.closeControlSocket();
                SocketChannel.open(UnixDomainSocketAddress.of(plain)).close();
                IO.println("the neighbour is still reached: " + (neighbour.accept() != null));
            }
            IO.println(
                    "replaces a stale file: " + Diagnostics.openControlSocket().equals(plain));
        }
    }

    @Test
    void eachKeepsItsOwnSocket(@TempDir Path directory) throws Exception {
        ChildJvm jvm = ChildJvm.library().flags("-Dtreadle.control.dir=" + directory);
        assertThat(jvm.run(Program.class).successfulOut().lines()).hasSize(5).allMatch(line -> line.endsWith("true"));
    }
}
