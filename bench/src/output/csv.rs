//! A report with one line for each table, size, contestant and statistic.

use anyhow::Result;

use crate::results::Report;

const HEADER: &str = "table,load,mean_bytes,rounds,contestant,statistic,ns,ns_low,ns_high,\
    gb_per_s,gb_per_s_low,gb_per_s_high,cycles_per_byte,cycles_per_byte_low,cycles_per_byte_high,\
    ratio,ratio_low,ratio_high,ghz";

pub fn file(report: &Report) -> Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(HEADER.split(','))?;
    for table in &report.tables {
        for row in &table.rows {
            for (cell, statistic, estimates) in row.estimates() {
                let numbers = estimates.map(|it| it.map_or([None; 3], |it| it.parts().map(Some)));
                let place = (&table.id, &row.label, row.mean_bytes, row.rounds);
                csv.serialize((place, &cell.name, statistic.name(), numbers, cell.ghz))?;
            }
        }
    }
    Ok(csv.into_inner()?)
}

#[test]
fn every_cell_is_there_in_units_that_agree() {
    let file = file(&crate::suites::small_report()).unwrap();
    let records: Vec<_> = csv::Reader::from_reader(&file[..]).into_records().collect();
    assert_eq!(records.len(), 2 * 2 * 2);
    for record in records.into_iter().map(Result::unwrap) {
        let number = |column: usize| record[column].parse::<f32>().unwrap();
        let (bytes, ns, gb_per_s, ratio) = (number(2), number(6), number(9), number(15));
        assert!((ns * gb_per_s / bytes - 1.0).abs() < 1e-4, "{record:?}");
        assert!(&record[4] != "ring" || ratio == 1.0, "{record:?}");
    }
}
