package example.shop;

import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** A service with a cheap route, a query and a route that computes. */
@SpringBootApplication
@RestController
public class Shop {
    private static final Logger LOG = LoggerFactory.getLogger(Shop.class);
    private static final int LARGEST_BOUND = 50_000_000;

    private final JdbcClient database;

    record Item(int id, String name) {}

    Shop(JdbcClient database) {
        this.database = database;
    }

    public static void main(String[] args) {
        SpringApplication.run(Shop.class, args);
    }

    @GetMapping("/hello")
    String hello() {
        return "hello";
    }

    @GetMapping("/items")
    List<Item> items() {
        return database.sql("select id, name from items order by id limit 3")
                .query((row, _) -> new Item(row.getInt("id"), row.getString("name")))
                .list();
    }

    @GetMapping("/primes")
    int primes(@RequestParam(name = "below", defaultValue = "2000000") int below) {
        if (below > LARGEST_BOUND)
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "at most " + LARGEST_BOUND);
        LOG.debug("Counting the primes below {}", below);
        int count = 0;
        for (int candidate = 2; candidate < below; candidate++) {
            int divisor = 2;
            while (divisor * divisor <= candidate && candidate % divisor != 0) divisor++;
            if (divisor * divisor > candidate) count++;
        }
        return count;
    }
}
