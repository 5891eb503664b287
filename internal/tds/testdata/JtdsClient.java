import java.math.BigDecimal;
import java.sql.*;

public class JtdsClient {
    public static void main(String[] args) throws Exception {
        Class.forName("net.sourceforge.jtds.jdbc.Driver");
        var env = System.getenv();
        var url = "jdbc:jtds:sqlserver://" + env.get("HOST") + ":" + env.get("PORT") + ";ssl=require";
        try (var connection = DriverManager.getConnection(url, "me", env.get("TOKEN"))) {
            var query = connection.prepareStatement(env.get("QUERY") + "?");
            query.setString(1, "Zo\u00eb");
            print("total", query.executeQuery());

            var statement = connection.createStatement();
            print("types", statement.executeQuery(env.get("TYPES")));
            statement.execute("PRINT 'hello'");
            System.out.println(statement.getWarnings().getMessage());

            var echo = connection.prepareStatement("SELECT ?, ?, LEN(?)");
            echo.setBigDecimal(1, new BigDecimal("-1.25"));
            echo.setTimestamp(2, Timestamp.valueOf("2027-03-01 12:30:45.997"));
            echo.setString(3, "x".repeat(9000));
            print("echo", echo.executeQuery());

            var call = connection.prepareCall("{? = call twice(?, ?)}");
            call.registerOutParameter(1, Types.INTEGER);
            call.setInt(2, 21);
            call.registerOutParameter(3, Types.INTEGER);
            call.execute();
            System.out.println("output " + call.getInt(3) + " status " + call.getInt(1));

            var tables = connection.getMetaData().getTables(null, null, "%", new String[] {"VIEW"});
            while (tables.next()) System.out.println("table " + tables.getString("TABLE_NAME"));
            var columns = connection.getMetaData().getColumns(null, null, "totals", "%");
            while (columns.next()) System.out.println("column " + columns.getString("COLUMN_NAME"));

            try {
                print("quotient", statement.executeQuery("SELECT 1 / 0"));
            } catch (SQLException e) {
                System.out.println("error " + e.getErrorCode());
            }
            try (var slow = connection.createStatement()) {
                slow.setQueryTimeout(1);
                slow.execute("WAITFOR DELAY '01:00'");
            } catch (SQLException e) {
                System.out.println("cancelled: " + e.getMessage());
            }

            connection.setAutoCommit(false);
            var start = connection.prepareCall("{call msdb.dbo.sp_start_job(?)}");
            start.setString(1, "nightly");
            start.execute();
            connection.rollback();
            start.execute();
            connection.commit();
        }
    }

    static void print(String label, ResultSet rows) throws SQLException {
        while (rows.next()) {
            for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) label += " " + rows.getString(i);
        }
        System.out.println(label);
    }
}
