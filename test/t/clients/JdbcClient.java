import java.sql.*;
import java.util.*;

/** Trains and serves through JDBC with bound parameters, and prints each answer. */
public class JdbcClient {
    static Connection connection;

    static PreparedStatement bind(String query, Object... parameters) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(query);
        for (int i = 0; i < parameters.length; i++)
            statement.setObject(i + 1, parameters[i]);
        return statement;
    }

    /** Prints the first column.  The driver prepares on the server from the fifth run. */
    static void show(String query, Object... parameters) throws SQLException {
        PreparedStatement statement = bind(query, parameters);
        Set<String> answers = new HashSet<>();
        for (int run = 0; run < 12; run++) {
            StringJoiner answer = new StringJoiner(",");
            for (ResultSet rows = statement.executeQuery(); rows.next();)
                answer.add(rows.getString(1));
            answers.add(answer.toString());
        }
        System.out.println(String.join(" ", answers));
    }

    public static void main(String[] arguments) throws SQLException {
        connection = DriverManager.getConnection(arguments[0]);
        bind("SELECT recsys.train(?, model => ?, algorithm => ?, "
             + "options => ?::jsonb, replace => ?)",
             "orders", "client", "als", "{\"factors\": 8}", true).execute();
        ResultSet fitted = bind("SELECT recsys.fit(user_id, item_id, ?) FROM orders",
                                "{\"algorithm\": \"ease\"}").executeQuery();
        fitted.next();
        byte[] model = fitted.getBytes(1);

        show("SELECT item_id FROM client.recommend(?, ?)", 1L, 3);
        show("SELECT item_id FROM client.recommend(?, among => ?)", 1, new int[] {101, 102, 103});
        show("SELECT item_id FROM client.recommend(?, ?)", null, 3);
        show("SELECT item_id FROM client.recommend_for_items(?, ?, ?)",
             new long[] {1, 9}, 3, new double[] {1, 2});
        show("SELECT round(1000 * client.predict(?, ?))::integer", 1, 9L);
        show("SELECT item_id FROM recsys.recommend(?, ?, ?)", model, 1, 3);
        show("SELECT item_id FROM recsys.recommend(?, ?, ?)", model, "1", 3);
    }
}
