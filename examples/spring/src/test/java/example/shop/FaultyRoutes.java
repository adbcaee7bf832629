package example.shop;

import dev.treadle.diagnostics.Diagnostics;
import java.io.IOException;
import java.net.Proxy;
import java.net.URI;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Routes with a common fault each. The shop has them only when its tests are on the class path. */
@RestController
class FaultyRoutes {
    private static final Pattern NAME = Pattern.compile("(\\w+\\s?){1,60}");

    private final JdbcClient database;
    private final DataSource connections;

    FaultyRoutes(JdbcClient database, DataSource connections) {
        this.database = database;
        this.connections = connections;
    }

    /** Backtracks on a long word that ends badly. */
    @GetMapping("/validate")
    boolean validate(@RequestParam("name") String name) {
        return NAME.matcher(name).matches();
    }

    /** Calls another service, with no timeout. */
    @GetMapping("/quote")
    int quote(@RequestParam("port") int port) {
        try (var answer = URI.create("http://127.0.0.1:" + port)
                .toURL()
                .openConnection(Proxy.NO_PROXY)
                .getInputStream()) {
            return answer.read();
        } catch (IOException e) {
            return -1;
        }
    }

    /** Takes as long as someone holds a lock in the database. */
    @GetMapping("/report")
    int report() {
        return database.sql("select pg_advisory_xact_lock_shared(1)")
                .query()
                .listOfRows()
                .size();
    }

    /** Never returns its connection. */
    @GetMapping("/export")
    String export() throws SQLException {
        Connection connection = connections.getConnection();
        return connection.getCatalog();
    }

    /** Gives a line for each finding. */
    @GetMapping("/doctor")
    String doctor(@RequestParam("seconds") int seconds) {
        return Diagnostics.doctor(Duration.ofSeconds(seconds)).findings().stream()
                .map(finding -> finding.cause() + " "
                        + finding.method().map(String::valueOf).orElse("") + " " + finding.evidence())
                .collect(Collectors.joining("\n"));
    }
}
