"""All SQL. Each module owns some tables, behind functions named for what they fetch or change."""
